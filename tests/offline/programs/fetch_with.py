"""Prints what one of Python's clients gets from a URL.

usage: fetch_with.py CLIENT URL
"""

import sys


async def with_aiohttp(url: str) -> str:
    import aiohttp

    async with aiohttp.ClientSession(trust_env=True) as session, session.get(url) as response:
        return await response.text()


def fetch(client: str, url: str) -> str:
    """Imports only the client that it needs, since each takes a while."""
    match client:
        case "urllib" | "named-authority":
            import ssl
            from urllib.request import urlopen

            named = None if client == "urllib" else "authority.pem"
            return str(
                urlopen(url, context=ssl.create_default_context(cafile=named)).read().decode()
            )
        case "requests":
            import requests

            return requests.get(url).text
        case "httpx":
            import httpx

            return httpx.get(url).text
        case "aiohttp":
            import asyncio

            return asyncio.run(with_aiohttp(url))
        case "boto3":
            import boto3  # type: ignore[import-untyped]

            session = boto3.Session()
            table = session.client("dynamodb", endpoint_url=url.format(region=session.region_name))
            return str(table.get_item(TableName="tickets", Key={"id": {"S": "T-1"}})["Item"])
        case _:
            sys.exit(f"no such client: {client}")


print(fetch(*sys.argv[1:]))
