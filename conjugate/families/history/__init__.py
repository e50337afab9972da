"""A prior from earlier studies: the meta-analytic predictive prior, by quadrature."""
