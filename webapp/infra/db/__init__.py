"""The database: connections, transactions, column types, queries and migrations."""
