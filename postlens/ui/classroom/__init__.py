"""The Classroom tab."""
