"""The crawler: finds and fetches the articles of news sites with Scrapy."""
