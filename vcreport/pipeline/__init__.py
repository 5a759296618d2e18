"""The stages of a build, in the order of `stages.py`, and all task scheduling.

A task's function imports what it needs itself. So a stage that the cache answers never loads
numpy, pydantic, matplotlib or WeasyPrint.
"""
