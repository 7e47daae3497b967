"""Rule mining: a short falling list for the positive class, with figures that hold on new rows."""
