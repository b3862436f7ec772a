"""The paper's KPI distributions: fitting, drawing and goodness of fit."""
