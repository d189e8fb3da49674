"""The methods that rigd is compared with, fitted from the reference takes when asked for."""
