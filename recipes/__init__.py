"""A folder for each data set or experiment. Run one from the checkout with `python -m recipes.NAME.run`."""
