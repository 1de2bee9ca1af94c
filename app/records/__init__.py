"""The events and counts that the API's process keeps."""
