"""Server code that all tabs share: the queue, uploads, request validation and hosting."""
