"""The example shop's tools. An agent names one as `shop_tools:get_order`."""

_ORDERS = {
    "A-104": {"item": "desk lamp", "status": "shipped", "parcel": "PX-5521", "total_eur": 49},
    "A-117": {"item": "kettle", "status": "blocked", "reason": "payment failed", "total_eur": 35},
    "A-121": {"item": "wool blanket", "status": "shipped", "parcel": "PX-5630", "total_eur": 80},
}
_PARCELS = {"PX-5521": "Parcel PX-5521 left the Leeds depot. It is due for delivery on Thursday."}
_STOCK = {"desk lamp": 12, "floor lamp": 0, "kettle": 41}


def get_order(order_id: str) -> dict[str, object]:
    """Look up an order by its number, such as A-104."""
    if order_id not in _ORDERS:
        raise LookupError(f"there is no order {order_id}")
    return {"order": order_id, **_ORDERS[order_id]}


async def track_parcel(parcel: str) -> str:
    """Ask the carrier where a parcel is."""
    if parcel not in _PARCELS:
        raise TimeoutError("the carrier did not answer")
    return _PARCELS[parcel]


def check_stock(item: str) -> dict[str, object]:
    """Count how many of an item are in the warehouses."""
    return {"item": item, "units_in_stock": _STOCK.get(item, 0)}
