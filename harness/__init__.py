"""What tests and benchmarks share: real servers on loopback, a scripted model, and API clients."""
