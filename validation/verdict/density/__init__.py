"""The check on a model, without sampling: is its density the exact one?"""
