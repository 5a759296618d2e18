"""Transform a chapter's tree. Each module makes one kind of change; the pipeline orders them."""
