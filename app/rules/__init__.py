"""What a worker makes of a stream's detections: visits, crossings, gear and tampering."""
