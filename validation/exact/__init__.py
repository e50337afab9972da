"""The closed-form posterior of one data set, as plain numbers and curves."""
