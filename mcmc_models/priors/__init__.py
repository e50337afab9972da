"""The priors of a user's model: found, described, and made changeable without compiling again."""
