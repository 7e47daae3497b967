"""Running the exports, and comparing their answers with the model's."""
