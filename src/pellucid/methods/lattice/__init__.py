"""Classifiers made of formal concepts, after Ushakov's thesis (HSE, 2017)."""
