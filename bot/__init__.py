"""The front ends, which only translate: the terminal, Telegram and HTTP."""
