"""What workers run. Only this package talks to the outside world."""
