"""Load, isolate and trace user code: run a demo, record what it reads, and explain its errors."""
