"""The models that the ELMs are compared with: scikit-learn's, and any estimator of the user's."""
