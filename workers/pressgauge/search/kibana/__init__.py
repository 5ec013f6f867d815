"""Kibana's saved objects. `dashboards` defines their content, and the other modules their format and upload."""
