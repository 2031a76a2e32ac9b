"""The default method: learns from the shop's own history what each signal is worth."""
