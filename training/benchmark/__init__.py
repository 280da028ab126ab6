"""`kumite benchmark`: one frozen suite of matches, whose results can be compared and cited."""
