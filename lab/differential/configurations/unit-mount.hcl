# Depends on no other unit.
