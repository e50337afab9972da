"""The check on draws: do they follow the exact posterior?"""
