"""The process supervisor behind `crewhall serve`. It avoids importing Flask and SQLAlchemy, to use little memory."""
