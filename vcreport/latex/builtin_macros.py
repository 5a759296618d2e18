"""Define the built-in macros in LaTeX. The user's definitions take precedence over them."""

from vcreport.latex.macros import Macro, parse_preamble
from vcreport.latex.tokens import Group, Token, tokenize_latex

# Commands from packages and plain TeX, defined with commands that every renderer supports.
STANDARD_MACROS = parse_preamble(
    r"""
    \def\xspace{} \def\protect{} \def\relax{} \def\global{} \def\long{}
    \def\allowbreak{} \def\nobreak{} \def\displaybreak{} \def\nonscript{} \def\qedhere{}
    \def\hfill{} \def\centering{} \def\leftroot#1{} \def\uproot#1{} \def\vcenter#1{{#1}}
    \def\tiny{} \def\scriptsize{} \def\footnotesize{} \def\small{} \def\normalsize{}
    \def\large{} \def\Large{} \def\LARGE{} \def\huge{} \def\Huge{}
    \def\mathbbm#1{\mathbb{#1}} \def\mathds#1{\mathbb{#1}} \def\bm#1{\boldsymbol{#1}}
    \def\bold#1{\mathbf{#1}} \def\mathnormal#1{{#1}} \def\mathup#1{\mathrm{#1}}
    \def\symbf#1{\mathbf{#1}} \def\mathbfit#1{\boldsymbol{#1}} \def\pmb#1{\boldsymbol{#1}}
    \def\mbox#1{\text{#1}} \def\hbox#1{\text{#1}} \def\emph#1{\textit{#1}}
    \def\textnormal#1{\textrm{#1}} \def\textup#1{\textrm{#1}} \def\textmd#1{\textrm{#1}}
    \def\textsl#1{\textit{#1}} \def\fbox#1{\boxed{\text{#1}}} \def\framebox#1{\boxed{\text{#1}}}
    \def\textsuperscript#1{\text{$^{\text{#1}}$}} \def\textsubscript#1{\text{$_{\text{#1}}$}}
    \def\nicefrac#1#2{{}^{#1}\!/\!_{#2}} \def\sfrac#1#2{{}^{#1}\!/\!_{#2}}
    \def\cr{\\} \def\newline{\\} \def\enskip{\enspace} \def\strut{\mathstrut}
    \def\displaylines#1{\begin{gathered}#1\end{gathered}} \def\shoveleft#1{#1}
    \def\shoveright#1{#1} \def\eqalign#1{\begin{aligned}#1\end{aligned}}
    \def\buildrel#1\over#2{\stackrel{#1}{#2}} \def\root#1\of#2{\sqrt[#1]{#2}}
    \def\stackbin#1#2{\overset{#1}{#2}} \def\overunderset#1#2#3{\overset{#1}{\underset{#2}{#3}}}
    \def\argmax{\operatorname*{arg\,max}} \def\argmin{\operatorname*{arg\,min}}
    \def\plim{\operatorname*{plim}} \def\operatornamewithlimits#1{\operatorname*{#1}}
    \def\R{\mathbb{R}} \def\N{\mathbb{N}} \def\Z{\mathbb{Z}}
    \def\thickspace{\;} \def\medspace{\:} \def\lparen{(} \def\rparen{)}
    \def\eqref#1{{(\ref{#1})}} \def\cref#1{\eqref{#1}} \def\Cref#1{\eqref{#1}}
    \def\autoref#1{\eqref{#1}}
    \def\require#1{} \def\noalign#1{} \def\setlength#1#2{} \def\unboldmath{} \def\delimsize{}
    \def\allowdisplaybreaks{} \def\adjustlimits{} \def\ifmmode#1\else#2\fi{#1}
    \def\mleft{\left} \def\mright{\right} \def\centernot{\not}
    \def\toprule{\hline} \def\midrule{\hline} \def\bottomrule{\hline}
    \def\shortintertext{\intertext} \def\lefteqn#1{\mathrlap{#1}\quad}
    \newcommand\MoveEqLeft[1][]{\qquad&\hspace{-2em}} \def\vdotswithin#1{\;\;\vdots}
    \def\hdotsfor#1{\multicolumn{#1}{c}{\cdots\cdots}} \newcommand\smashoperator[2][]{#2}
    \def\splitfrac#1#2{\genfrac{}{}{0pt}{1}{#1\quad}{\quad#2}}
    \def\matrix#1{\begin{matrix}#1\end{matrix}} \def\pmatrix#1{\begin{pmatrix}#1\end{pmatrix}}
    \def\cases#1{\begin{cases*}#1\end{cases*}} \newenvironment{small}{}{}
    \def\scalebox#1#2{\text{#2}} \def\resizebox#1#2#3{\text{#3}}
    \def\scr{\mathscr} \def\mit{\it} \def\mathpzc{\mathcal} \def\mathsfit{\mathsf}
    \def\wideparen{\overparen} \def\overarc{\overparen} \def\sdot{\cdot} \def\qed{\square}
    \def\red{\textcolor{red}} \def\green{\textcolor{green}} \def\blue{\textcolor{blue}}
    \def\orange{\textcolor{orange}} \def\purple{\textcolor{purple}} \def\gray{\textcolor{gray}}
    \def\KaTeX{\text{KaTeX}} \def\upmu{\mathrm{\mu}} \def\uppi{\mathrm{\pi}}
    \def\Hat{\hat} \def\Check{\check} \def\Tilde{\tilde} \def\Acute{\acute} \def\Grave{\grave}
    \def\Dot{\dot} \def\Ddot{\ddot} \def\Breve{\breve} \def\Bar{\bar} \def\Vec{\vec}
    \def\vrule{\vert} \newcommand\makebox[1][]{\vcmakebox} \newcommand\vcmakebox[2][]{\text{#2}}
    \def\hdots{\ldots} \def\bgroup{{}} \def\aftergroup#1{}
    \def\/{} \def\AA{\text{Å}} \def\LaTeX{\text{LaTeX}} \def\TeX{\text{TeX}}
    """,
    __file__,
)

# Commands that math-core lacks or renders badly. See `math_core_compat` for \@hint.
MATH_CORE_MACROS = parse_preamble(
    r"""
    \def\substack#1{\begin{subarray}{c}#1\end{subarray}}
    \def\dotsc{\ldots} \def\dotso{\ldots} \def\mathellipsis{\ldots}
    \def\dotsb{\cdots} \def\dotsm{\cdots} \def\dotsi{\cdots} \def\colon{\mathpunct{:}\,}
    \def\centerdot{\cdot} \def\smallsetminus{\setminus} \def\shortmid{\mid} \def\intop{\int}
    \def\thickapprox{\approx} \def\thicksim{\sim} \def\varpropto{\propto} \def\smallint{\int}
    \def\shortparallel{\parallel} \def\smallfrown{\frown} \def\smallsmile{\smile}
    \def\varliminf{\mathop{\underline{\lim}}} \def\varlimsup{\mathop{\overline{\lim}}}
    \def\varinjlim{\mathop{\underrightarrow{\lim}}} \def\varprojlim{\mathop{\underleftarrow{\lim}}}
    \def\cancelto#1#2{\cancel{#2}^{#1}} \def\textcircled#1{\@hint{circle}{\text{#1}}}
    \def\mathclap#1{\@hint{clap}{#1}} \def\mathllap#1{\@hint{llap}{#1}}
    \def\mathrlap#1{\@hint{rlap}{#1}}
    \def\clap#1{\mathclap{\text{#1}}} \def\llap#1{\mathllap{#1}} \def\rlap#1{\mathrlap{#1}}
    \newcommand\smash[2][tb]{\@hint{smash #1}{#2}} \def\hphantom#1{\smash{\phantom{#1}}}
    \def\rule[#1]#2#3{\@hint{rule #1 #2 #3}{}} \def\fcolorbox#1#2#3{\@hint{fill #1 #2}{\text{#3}}}
    \def\raisebox#1#2{\@hint{raise #1}{\text{#2}}} \def\sout#1{\@hint{strike}{#1}}
    """,
    __file__,
)

# Commands that GitHub rejects or that its renderer, MathJax, lacks.
GITHUB_MACROS = parse_preamble(
    r"""
    \def\phantom#1{\quad} \def\hphantom#1{\quad} \def\vphantom#1{} \def\vspace#1{}
    \def\mathclap#1{{#1}} \def\mathllap#1{\llap{#1}} \def\mathrlap#1{\rlap{#1}}
    \def\textcircled#1{\text{(#1)}} \def\textsc#1{\textrm{#1}} \def\cramped#1{{#1}}
    \def\prescript#1#2#3{{}^{#1}_{#2}{#3}} \def\underbar#1{\underline{#1}}
    \def\overbracket#1{\overbrace{#1}} \def\underbracket#1{\underbrace{#1}}
    \def\widecheck#1{\check{#1}} \def\utilde#1{\underset{\sim}{#1}}
    \def\coloneqq{\mathrel{:=}} \def\coloneq{\mathrel{:-}} \def\eqqcolon{\mathrel{=:}}
    \def\vcentcolon{\mathrel{:}} \def\bigtimes{\mathop{\times}}
    \def\@hint#1#2{#2} \def\fcolorbox#1#2#3{\boxed{\text{#3}}} \def\mathchoice#1#2#3#4{{#2}}
    \def\raisebox#1#2{\raise#1\hbox{#2}} \def\sout#1{\cancel{#1}}
    \newenvironment{dcases}{\begin{cases}}{\end{cases}}
    \newenvironment{rcases}{\left.\begin{array}{ll}}{\end{array}\right\}}
    \newenvironment{drcases}{\begin{rcases}}{\end{rcases}}
    \newenvironment{darray}{\begin{array}}{\end{array}}
    \def\degree{{}^\circ} \def\clap#1{\text{#1}} \def\llbracket{[\![} \def\rrbracket{]\!]}
    \newcommand\xRightarrow[2][]{\underset{#1}{\overset{#2}{\Longrightarrow}}}
    \newcommand\xhookrightarrow[2][]{\underset{#1}{\overset{#2}{\hookrightarrow}}}
    \newcommand\xrightharpoonup[2][]{\underset{#1}{\overset{#2}{\rightharpoonup}}}
    \newcommand\xrightleftharpoons[2][]{\underset{#1}{\overset{#2}{\rightleftharpoons}}}
    \newcommand\xLeftarrow[2][]{\underset{#1}{\overset{#2}{\Longleftarrow}}}
    \newcommand\xLeftrightarrow[2][]{\underset{#1}{\overset{#2}{\Longleftrightarrow}}}
    \newcommand\xleftrightarrow[2][]{\underset{#1}{\overset{#2}{\longleftrightarrow}}}
    """,
    __file__,
)
# KaTeX's names for symbols, each directly followed by its character.
_KATEX_SYMBOLS = """
    AlphaΑ BetaΒ ChiΧ EpsilonΕ EtaΗ IotaΙ KappaΚ MuΜ NuΝ OmicronΟ RhoΡ TauΤ ZetaΖ thetasymϑ
    Complexℂ cnumsℂ Realsℝ realsℝ natnumsℕ realℜ imageℑ alefℵ alefsymℵ weierp℘ infin∞ empty∅
    larr← rarr→ uarr↑ darr↓ harr↔ lrarr↔ Larr⇐ Rarr⇒ Uarr⇑ Darr⇓ Harr⇔ Lrarr⇔ lArr⇐ rArr⇒ uArr⇑
    dArr⇓ hArr⇔ lrArr⇔ exist∃ isin∈ notni∌ sub⊂ sube⊆ supe⊇ nsubset⊄ nsupset⊅ plusmn± bull∙
    lang⟨ rang⟩ lAngle⟪ rAngle⟫ dag† ddag‡ Dagger‡ P¶ sect§ copyright© pounds£ lightning↯ iddots⋰
    mathellipsis… eqdef≝ questeq≟ colonequals≔ eqcolon≕ dblcolon∷ Coloneqq⩴ oiint∯ oiiint∰ bigsqcap⨅
    clubs♣ diamonds♢ hearts♡ spades♠
"""
GITHUB_MACROS |= {
    f"\\{entry[:-1]}": Macro([Token(entry[-1], 0)]) for entry in _KATEX_SYMBOLS.split()
}
GITHUB_MACROS |= {
    f"\\{name}": Macro([Token("\\operatorname", 0), Group("{", 0, [Token(name, 0)])])
    for name in ("sh", "ch", "th", "cth", "tg", "ctg", "cotg", "arctg", "arcctg", "cosec")
}
GITHUB_MACROS["\\operatorname"] = Macro(
    tokenize_latex(r"\mathop{\mathrm{#1}}\nolimits"),
    [[]],
    starred=Macro(tokenize_latex(r"\mathop{\mathrm{#1}}"), [[]]),
)
