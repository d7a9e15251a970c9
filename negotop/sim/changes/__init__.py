"""What if: changes to a pool's knobs, accounts and machines."""
