"""What `crewhall serve` is made of. These modules stay clear of Flask and SQLAlchemy, to keep the supervisor small."""
