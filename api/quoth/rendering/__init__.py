"""Events in; HTML, Server-Sent Events or terminal text out."""
