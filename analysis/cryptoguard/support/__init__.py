"""What every layer needs: errors, files, paths, values and the compiled core."""
