"""Dojo's rules: integer arithmetic over one flat record per match, compiled with numba.

Nothing here may favour a seat or a direction. So both fighters' intentions are settled before
either is applied, and signed numbers are divided with `toward_zero`, never with `//`.
"""
