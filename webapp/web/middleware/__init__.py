"""What every request and response passes through, whatever its route. `webapp/app.py` sets the order."""
