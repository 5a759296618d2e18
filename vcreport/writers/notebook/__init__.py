"""Write a chapter with cells as a Jupyter notebook for students."""
