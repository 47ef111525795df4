"""The paper's two experiments, on a finished dataset. They sit above the stages and may use their libraries."""
