"""A model as a MATLAB function, whose parts are the `.m` files here, and its `.mat` file."""
