"""Reading users' files and writing outputs. Import the module you need: each loads its own."""
