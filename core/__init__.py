"""Everything that signkeeper decides. It knows no front end."""
