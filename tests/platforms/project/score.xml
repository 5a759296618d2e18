<score>41</score>
