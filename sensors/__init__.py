"""What starts runs unattended: sensors, schedules and their jobs."""
