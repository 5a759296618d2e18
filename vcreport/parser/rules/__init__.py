"""Define the Markdown syntax of chapters as named markdown-it rules.

Each token stores its offset in the rendered text, which maps to its line, value and claim. For
invalid input a block rule raises an error, which `recovery` records, and an inline rule pushes an
`error` token. Only the errors of the last pass count, since an earlier one had a wrong guess.
"""
