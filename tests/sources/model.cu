// Its compile command is the model for the checks in this folder.
