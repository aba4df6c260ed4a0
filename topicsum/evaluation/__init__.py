"""Predict, evaluate and benchmark."""
