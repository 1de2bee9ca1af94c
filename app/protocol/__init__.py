"""The messages between the API's process and a worker process."""
