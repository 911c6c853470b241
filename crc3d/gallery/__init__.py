"""A saved gallery of people: enrolling them, and identifying photos against them."""
