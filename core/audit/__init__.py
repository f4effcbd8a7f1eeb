"""The audit of the lines that an instruction file has already. It reads, and changes nothing."""
