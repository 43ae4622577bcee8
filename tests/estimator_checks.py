"""What scikit-learn checks of an estimator, and one that trains at random cannot promise."""

UNMET = {
    "check_sample_weight_equivalence_on_dense_data": "it shuffles the rows, which moves the model"
}
