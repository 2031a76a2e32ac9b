"""Signed webhooks from Shopify and WooCommerce, which become live events and item changes."""
