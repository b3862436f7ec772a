"""netsel's own policy, which learns each network from every flow's KPIs."""
