// The licences of the libraries in this file are in licences.txt.
function c(t,o){let e=Object.assign(document.createElement("a"),{href:URL.createObjectURL(o),download:t});e.click(),setTimeout(()=>URL.revokeObjectURL(e.href),6e4)}export{c as a};
